package input

import (
	"bytes"
	"slices"
	"testing"
)

// FuzzTail checks that a followed file gives just its whole lines, however it grows, and so does the file after it.
func FuzzTail(f *testing.F) {
	f.Add([]byte("# title\nts,id\n1,a\n2,"), []byte("b\n3,c\n4"), uint8(0))
	f.Add([]byte("ts;id\n1;a\n2"), []byte("\x00\x00ts;id\n3;c\n"), uint8(4))
	f.Fuzz(func(t *testing.T, first, second []byte, size uint8) {
		lines := &Tail{warn: func(string) {}}
		for i, file := range [][]byte{first, second} {
			lines.Restart()
			var got []byte
			for chunk := range slices.Chunk(file, int(size)+1) {
				lines.take(chunk)
				got, lines.ready = append(got, lines.ready...), nil
			}
			want := bytes.TrimLeft(file[:bytes.LastIndexByte(file, '\n')+1], "\x00")
			// Before the second file's lines may come the first one's header, and the start of a line that was cut.
			if !bytes.HasSuffix(got, want) || i == 0 && len(got) != len(want) {
				t.Errorf("%q gives %q", file, got)
			}
		}
	})
}
