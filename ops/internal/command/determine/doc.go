// Package determine holds the commands that turn tracklets into orbits: iod, ecsdiod and od. It also holds calibrate,
// which fits the stations.
package determine
