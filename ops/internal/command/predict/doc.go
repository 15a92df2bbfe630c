// Package predict holds the commands that take orbits to other times: propagate, compare, passes and tle.
package predict
