package server

import (
	"strings"
	"testing"
)

func TestAdviceIsForClientsAndLeavesTheirTextAlone(t *testing.T) {
	c := start(t)
	c.stream("s", "time,x")
	c.want("POST /streams/s?advance=1h", "", 409, "no time to advance")
	c.want("POST /streams/s", "time,x\n--unit a=b,1\n", 400, `"--unit a=b"`)
	c.want("POST /streams/s", "time;x\n2023-01-01T00:00:00Z;1,234\n", 400, "?decimal=comma or ?decimal=point")
	c.post("s", "time,x\n2023-01-01T00:00:00Z,1\n")
	c.want("POST /streams/s?advance=400d", "", 400, "the server needs a higher --max-gap")
	c.want("POST /streams/s?advance=1h", "", 200, "")
	c.want("GET /streams/s", "", 200, `"reached":"2023-01-01T01:00:00`)
	c.want("POST /streams/s", "time,x\n2023-01-01T00:30:00Z,1\n2023-01-01T01:00:00Z,1\n", 200, "past 1 of the rows")
	text := c.want("PUT /queries/q", "select x, count(*) from s group by x order by x", 400, "add a limit")
	if strings.Contains(text, "--") {
		t.Errorf("the advice names a flag: %s", text)
	}
}
