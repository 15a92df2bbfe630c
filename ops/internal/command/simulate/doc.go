// Package simulate holds the commands that make up objects and their detections: population and simulate.
package simulate
