//go:build !linux

package inbox

// isOpenForWriting cannot tell on this system.
func isOpenForWriting(string) bool { return false }
