package screen

import "golang.org/x/sys/cpu"

var crowdConstants = [...]float32{float32(chordSag), tiny, 1}

func (c *crowd) next(i, j int) (first, second int) {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return nextAVX2(c, &crowdConstants, i, j)
	}
	return c.nextPortably(i, j)
}

// nextAVX2 is nextPortably for eight values of j at once.
//
//go:noescape
func nextAVX2(c *crowd, constants *[3]float32, i, j int) (first, second int)
