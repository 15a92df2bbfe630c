// Package predict holds the commands that take orbits to other times: propagate, passes and tle.
package predict
