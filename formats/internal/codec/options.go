package codec

// ReadOptions settle what a reader cannot tell from its input. Each is a flag of every command that reads.
type ReadOptions struct {
	Time string `placeholder:"COLUMN" help:"The timestamp's column (default: the first of time, mjd, ts and epoch)."`

	TimeFormat string `placeholder:"FORM" help:"dmy, mdy, ymd, mjd, jd, gps, excel, unix[-ms|-us|-ns], or like '%d/%m/%Y %T'."`

	Column []string `placeholder:"NAME=COLUMN" sep:"none" help:"Rename a column: range=Dist, or range=2. Repeatable."`
	Unit   []string `placeholder:"NAME=UNIT" help:"A unit, zone or frame: range=m, time=+01:00, frame=TEME. Repeatable."`

	Decimal  string `placeholder:"MARK" help:"The decimal mark, comma or point, where numbers like 1,234 do not show it."`
	Sheet    string `placeholder:"NAME" help:"The sheet of a workbook (default: all that hold the table)."`
	Encoding string `placeholder:"NAME" help:"The input's encoding, such as windows-1252 (default: UTF-8)."`

	// Expect is the table that a command knows its file to be, so that it need not be recognised by its columns.
	Expect Expected `kong:"-"`

	NoChecksum     bool `help:"Read TLE lines whose checksum is wrong or missing."`
	RoundTripRange bool `help:"A TDM's RANGE is the whole round trip, not half of it."`
}

// Expected is a kind of table. The zero value is any.
type Expected uint8

// The tables that commands name with a flag.
const (
	Stations Expected = iota + 1
	Sensors           // stations, with the columns of their radars
)

// WriteOptions say how to write. Each is a flag of sink.
type WriteOptions struct {
	Format string `placeholder:"NAME" help:"Such as jsonl, parquet, table or csv.gz (default: by extension, else csv)."`

	KeepPoor   bool `help:"Write poor and provisional orbits to an OPM or OEM too, marked by a comment."`
	Covariance bool `help:"Write each state's covariance to an OEM too."`

	Originator string `placeholder:"NAME" help:"The ORIGINATOR of CCSDS messages (default: orbpipe)."`

	// NoFormulas makes CSV guard text as the format spreadsheet does, but adds no byte-order mark.
	NoFormulas bool `kong:"-"`
	// EndFile, if set, gives each CCSDS message a file of its own. It is told that the bytes since its last call are a
	// whole file, and what object they are about.
	EndFile func(object string) error `kong:"-"`
	// Warn tells the user of rows that the format leaves out. If it is nil, that is an error.
	Warn func(message string) `kong:"-"`
	// Note tells the user a result that the format has no room for, with facts as log/slog takes them. It may be nil.
	Note func(message string, facts ...any) `kong:"-"`
}

// HasTableFlags tells whether flags say how a table's names, units, dates or numbers are to be read.
func (o ReadOptions) HasTableFlags() bool {
	return len(o.Unit)+len(o.Column) > 0 || o.TimeFormat+o.Decimal != ""
}
