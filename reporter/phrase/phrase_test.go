package phrase

import "testing"

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Plain("a\tb\nc\x1b[0m\r\u202eé\u009b\xff"), `a b c\x1b[0m\r\u202eé\u009b` + "\ufffd"},
		{Clip("größer", 4), "grö…"},
		{Clip("größer", 6), "größer"},
		{Wrap("größer als ein /langer/pfad/hier da", 10), "größer als\n  ein\n  /langer/pfad/hier\n  da"},
		{Wrap("one  line", 0), "one  line"},
		{Number(0.033333), "0.0333"},
		{Number(12345.6), "12346"},
		{Number(-1e-9), "0"},
		{Size(810.4), "810 kB"},
		{Size(-1536), "-1.5 MB"},
		{Megabytes(new(int64(2047))), "1MB"},
		{Megabytes(nil), "-"},
		{Duration(0), "0s"},
		{Duration(0.04), "40ms"},
		{Duration(59.7), "1m00s"},
		{Duration(21600), "6h00m"},
		{List([]string{"a", "b", "c"}, 3), "a, b and c"},
		{List([]string{"a", "b", "c"}, 1), "a and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
