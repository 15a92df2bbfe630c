package codec

// ReadOptions settle what a reader cannot tell from its input. Each is a flag of every command that reads.
type ReadOptions struct {
	Time       string   `placeholder:"COLUMN" help:"The column that holds the timestamp (default: the first of time, mjd, ts and epoch)."`
	TimeFormat string   `placeholder:"FORM" help:"How the timestamp is written: dmy, mdy, ymd, mjd, jd, unix, unix-ms, unix-us, unix-ns, excel, or a pattern such as '%d/%m/%Y %H:%M:%S'."`
	Column     []string `placeholder:"NAME=COLUMN" sep:"none" help:"Give a column, known by its name or position, another name, as in range=Dist. May be repeated."`
	Unit       []string `placeholder:"NAME=UNIT" help:"The unit that a column is in, as in range=m, or the zone of its times, as in time=+01:00. May be repeated."`
	Decimal    string   `placeholder:"MARK" help:"The decimal mark, comma or point, where numbers such as 1,234 do not show it."`
	Encoding   string   `placeholder:"NAME" help:"The input's encoding, such as windows-1252 (default: UTF-8)."`

	NoChecksum bool `help:"Read TLE lines whose checksum is wrong or missing."`

	RoundTripRange bool `help:"A TDM's RANGE is the whole round trip, not half of it."`
}

// WriteOptions say how to write. Each is a flag of sink.
type WriteOptions struct {
	Format string `placeholder:"NAME" help:"The format to write, such as jsonl, parquet, table, spreadsheet or csv.gz (default: by the file's extension, or else csv)."`

	KeepPoor bool `help:"Write poor and provisional orbits to an OPM or OEM too, marked by a comment."`
	// Warn tells the user of rows that the format leaves out. If it is nil, that is an error.
	Warn func(message string) `kong:"-"`
	// Note tells the user a result that the format has no room for, with facts as log/slog takes them. It may be nil.
	Note func(message string, facts ...any) `kong:"-"`
}
