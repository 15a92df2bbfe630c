package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type sample struct {
	Name   string  `csv:"name"`
	Flux   Number  `csv:"flux" range:"0 400"`
	Days   Count   `csv:"days,default=3"`
	Spread *Number `csv:"spread,omitempty"`
	Final  Bool    `csv:"final"`
}

func TestTablesAreReadStrictly(t *testing.T) {
	for text, want := range map[string]string{
		"Name,FLUX,days,spread,final,other\n007,00010,010,1e-7,yes,x\n": "007,10,10,1e-07,true",
		"name;flux\na;70,5\n":          "a,70.5,3,,false",
		`{"flux":1,"name":"a"}`:        "a,1,3,,false",
		"name,flux\n# note\na,1\nb,\n": "t.csv:4: column flux: the cell is empty",
		"name,flux\na,0x10\n":          `t.csv:2: column flux: "0x10" is not a number`,
		"name,flux\na,1\nb,401\n":      "t.csv:3: column flux: 401 is outside 0 to 400",
		"name,flux,days\na,1,2.5\n":    "t.csv:2: column days: 2.5 is not a whole number",
		"name,flux,final\na,1,maybe\n": `t.csv:2: column final: "maybe" is neither true nor false`,
		"name,flus\na,1\n":             `t.csv:2: there is no column "flux"; nearest: flus`,
	} {
		path := filepath.Join(t.TempDir(), "t.csv")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		rows, _, err := ReadTable[sample](path, nil)
		if err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got the error %v, want %s", text, err, want)
			}
			continue
		}
		batch, err := Encode(rows...)
		if got := string(batch.Row(0).AppendCSV(nil)); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}
