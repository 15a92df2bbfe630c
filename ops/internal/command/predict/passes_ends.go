package predict

import (
	"fmt"
	"slices"

	"orbpipe/pipe"
)

// mostNamed keeps a whole catalogue's decayed objects from filling the terminal.
const mostNamed = 20

// warnOfEnds names the objects whose ephemerides stop, since a want of passes would not show it.
func warnOfEnds(objects []*target, out *pipe.Output) {
	ended := slices.DeleteFunc(slices.Clone(objects), func(o *target) bool { return o.ended == nil })
	for _, o := range ended[:min(len(ended), mostNamed)] {
		out.Warn(fmt.Sprintf("%s: %s has no passes %v", o.place, o.label(), o.ended))
	}
	if more := len(ended) - mostNamed; more > 0 {
		out.Warn(fmt.Sprintf("%d more objects have no orbit for some or all of the interval; propagate lists them, with the status failed", more))
	}
}

func (o *target) label() string {
	switch {
	case o.id != "":
		return "object " + o.id
	case o.tracklet != "":
		return "tracklet " + o.tracklet
	default:
		return "the object"
	}
}
