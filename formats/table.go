package formats

import (
	"orbpipe/formats/internal/aligned"
	"orbpipe/formats/internal/cdm"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/csv"
	"orbpipe/formats/internal/jsonl"
	"orbpipe/formats/internal/odm"
	"orbpipe/formats/internal/omm"
	"orbpipe/formats/internal/parquet"
	"orbpipe/formats/internal/sp3"
	"orbpipe/formats/internal/tdm"
	"orbpipe/formats/internal/ticks"
	"orbpipe/formats/internal/tle"
	"orbpipe/formats/internal/xlsx"
)

// table lists the formats in the order in which they are tried on input.
var table = []codec.Format{
	parquet.Format, xlsx.Format,
	jsonl.Lines, jsonl.Array,
	omm.KVN, omm.XML, omm.JSON, omm.CSV,
	tdm.KVN, tdm.XML, odm.OPM, odm.OPMXML, odm.OEM, odm.OEMXML, cdm.KVN, cdm.XML,
	sp3.Format, tle.Format,
	aligned.Format, csv.Spreadsheet, csv.Tabs,
	ticks.Format,
	csv.Format,
}
