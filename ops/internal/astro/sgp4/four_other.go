//go:build !amd64

package sgp4

func (*Propagator) nearEarthFour(*lanes, *Four) bool { return false }
