package formats_test

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"
)

// workbook gives campaign.xlsx with another content for one part.
func workbook(t *testing.T, name string, change func(content string) string) string {
	t.Helper()
	archive, err := zip.OpenReader("../testdata/tables/campaign.xlsx")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = archive.Close() }() // it was only read
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, part := range archive.File {
		from, _ := part.Open() // a fault in these shows in the result
		content, _ := io.ReadAll(from)
		if part.Name == name {
			content = []byte(change(string(content)))
		}
		to, _ := writer.CreateHeader(&zip.FileHeader{Name: part.Name})
		_, _ = to.Write(content)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const tuesday = "xl/worksheets/sheet5.xml"

func TestWorkbooksAreReadWholeOrRefused(t *testing.T) {
	replacing := func(old, text string) string {
		return workbook(t, tuesday, func(content string) string { return strings.Replace(content, old, text, 1) })
	}
	const head, row = "elevation,azimuth,range,time,snr\n", "2.5,21,3000.25,2013-11-23T09:24:14.000,30\n"
	checkReadings(t, []reading{
		{"17 digits, as Excel saves them", replacing("<v>2.5<", "<v>2.2999999999999998<"), "--sheet Tuesday",
			head + strings.Replace(row, "2.5", "2.3", 1)},
		{"a sheet in a temporary file", replacing(`<row r="2"`, strings.Repeat(" ", 2<<20)+`<row r="2"`), "--sheet Tuesday", head + row},
		{"a fault between two rows", replacing(`<row r="2"`, `&<row r="2"`), "", "sheet5.xml cannot be read"},
		{"a sheet cut short", workbook(t, tuesday, func(content string) string { return content[:len(content)/2] }), "", "cannot be read"},
		{"endless styles", workbook(t, "xl/styles.xml", func(content string) string {
			return strings.Replace(content, "</cellXfs>", strings.Repeat("<xf/>", 500_000)+"</cellXfs>", 1)
		}), "", "too many rows, texts or styles"},
		{"an endless cell", replacing("<v>2.5", "<v>"+strings.Repeat("1", 17<<20)), "", "longer than the limit"},
	})
}

// FuzzWorkbook changes a sheet, since the archive's checksums would stop almost any other change.
func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="7"><c r="B7" s="1"><v>1e300</v></c><c t="s"><v>99</v></c><c t="b"><f>A1</f></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		input := workbook(t, tuesday, func(content string) string {
			return strings.Replace(content, "</sheetData>", rows+"</sheetData>", 1)
		})
		checkAnyInput(t, []byte(input), "", false)
	})
}
