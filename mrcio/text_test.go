package mrcio

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// asPeopleSaveIt draws one of the forms that editors and systems give a text.
func asPeopleSaveIt(r *rapid.T, text string) []byte {
	if rapid.Bool().Draw(r, "comment") {
		text = "# 12 views, à la main\n" + text
	}
	if rapid.Bool().Draw(r, "no last newline") {
		text = strings.TrimSuffix(text, "\n")
	}
	text = strings.NewReplacer(
		"\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r", " \n\n", "\t\r\n"}).Draw(r, "line end"),
		" ", rapid.SampledFrom([]string{" ", "   ", "\u00a0"}).Draw(r, "space"),
		"-", rapid.SampledFrom([]string{"-", "\u2212", "\u2013"}).Draw(r, "minus"),
	).Replace(text)
	encodings := []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM)}
	return must(encodings[rapid.IntRange(0, len(encodings)-1).Draw(r, "encoding")].NewEncoder().Bytes([]byte(text)))
}

// hundredths draws numbers that two decimals write exactly.
func hundredths(limit int) *rapid.Generator[float64] {
	return rapid.Map(rapid.IntRange(-100*limit, 100*limit), func(n int) float64 { return float64(n) / 100 })
}

func permutation(r *rapid.T, count int) []int {
	places := make([]int, count)
	for i := range places {
		places[i] = i
	}
	return rapid.Permutation(places).Draw(r, "order")
}
