//go:build !amd64

package force

func (s *summation) add(rows []row, count, skip int) { s.addPortably(rows, count, skip) }
