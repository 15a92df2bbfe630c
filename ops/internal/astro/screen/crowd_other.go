//go:build !amd64

package screen

func (c *crowd) next(i, j int) (first, second int) { return c.nextPortably(i, j) }
