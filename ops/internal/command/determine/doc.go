// Package determine holds the commands that turn tracklets into orbits: iod, ecsdiod and od.
package determine
