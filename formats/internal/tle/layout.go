// Package tle reads and writes two-line element sets, with or without a line for the name.
package tle

import "orbpipe/formats/internal/elementset"

// lineLength counts the checksum, which is the last character.
const lineLength = 69

// alpha5 holds the first character of a catalogue number, by its ten-thousands. I and O are left out.
const alpha5 = "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ"

// firstYear is the earliest that a year of two digits can mean.
const firstYear = 1957

// slot is where a field stands, and how it is spelled there.
type slot struct {
	field       elementset.Field
	first, last int // columns, from 1
	// read turns the characters into a value for Record.Set, and write a record's value into width characters.
	read  func(text string) (value string, ok bool)
	write func(r *elementset.Record, f elementset.Field, width int) (text string, ok bool)
}

// layout holds the slots of the two lines. Every column between them is blank.
var layout = [2][]slot{
	{
		{elementset.ObjectID, 3, 7, readCatalogueNumber, writeCatalogueNumber},
		{elementset.Classification, 8, 8, asItIs, writeClassification},
		{elementset.Designator, 10, 17, readDesignator, writeDesignator},
		{elementset.Epoch, 19, 32, readEpoch, writeEpoch},
		{elementset.MeanMotionDot, 34, 43, asItIs, writeSignedFraction},
		{elementset.MeanMotionDDot, 45, 52, readExponential, writeExponential},
		{elementset.BStar, 54, 61, readExponential, writeExponential},
		{elementset.EphemerisType, 63, 63, asItIs, writeCounter},
		{elementset.SetNumber, 65, 68, asItIs, writeCounter},
	},
	{
		{elementset.ObjectID, 3, 7, readCatalogueNumber, writeCatalogueNumber},
		{elementset.Inclination, 9, 16, readDecimal, writeAngle},
		{elementset.RAAN, 18, 25, readDecimal, writeAngle},
		{elementset.Eccentricity, 27, 33, readFraction, writeFraction},
		{elementset.ArgPerigee, 35, 42, readDecimal, writeAngle},
		{elementset.MeanAnomaly, 44, 51, readDecimal, writeAngle},
		{elementset.MeanMotion, 53, 63, readDecimal, writeMeanMotion},
		{elementset.Revolution, 64, 68, asItIs, writeCounter},
	},
}

// checksum gives the last digit of the sum of a line's digits, with each minus sign counted as one.
func checksum(line string) byte {
	sum := 0
	for _, c := range []byte(line[:lineLength-1]) {
		if c == '-' {
			sum++
		} else if c-'0' <= 9 {
			sum += int(c - '0')
		}
	}
	return '0' + byte(sum%10)
}
