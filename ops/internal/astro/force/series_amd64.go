package force

import "golang.org/x/sys/cpu"

func (s *summation) add(rows []row, count, skip int) {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		addAVX2(s, &rows[0], count, skip)
	} else {
		s.addPortably(rows, count, skip)
	}
}

// addAVX2 is addPortably with the four lanes at once.
//
//go:noescape
func addAVX2(s *summation, rows *row, count, skip int)
