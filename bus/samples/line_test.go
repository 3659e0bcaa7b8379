package samples

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// lines maps what a load prints to the sample that it is, if any.
var lines = map[string]string{
	`{"at":"2026-10-03T12:00:00Z","published":3960,"consumed":3959,"failed":0,"publishRate":131.8,"consumeRate":131.8}`: `{"at":"2026-10-03T12:00:00Z","published":3960,"consumed":3959,"failed":0,"publishRate":131.8,"consumeRate":131.8}`,

	`{"consumed":0}`:                                      `{"consumed":0}`,
	"\ufeff { \"published\" : 1 } \r":                     `{"published":1}`,
	"\x00\x00{\"published\":1}":                           `{"published":1}`,
	"50%\r{\"published\":1}":                              `{"published":1}`,
	`{"Published":1,"other":[{}]}`:                        `{"published":1}`,
	`{"published":12.0,"consumed":1e3,"failed":"7"}`:      `{"published":12,"consumed":1000,"failed":7}`,
	`{"published":9007199254740993}`:                      `{"published":9007199254740993}`,
	`{"published":1,"consumed":-1,"failed":0.5}`:          `{"published":1}`,
	`{"published":1,"consumed":1e30}`:                     `{"published":1}`,
	`{"published":1,"at":{},"publishRate":[],"gauges":3}`: `{"published":1}`,
	`{"publishRate":NaN,"p99Ms":-Infinity,"published":1}`: `{"published":1}`,
	`{"published":1,"publishRate":131,8,"consumed":2}`:    `{"published":1,"consumed":2}`,
	`{"published":1,"gauges":{"a":2,"b":"x","c":NaN}}`:    `{"published":1,"gauges":{"a":2}}`,
	`{"published":1,"endToEndP99Ms":4}`:                   `{"published":1,"p99Ms":4}`,
	`{"published":1,"p99Ms":3,"endToEndP99Ms":4}`:         `{"published":1,"p99Ms":3}`,
	`{"published":1,"at":1791028800}`:                     `{"at":"2026-10-03T12:00:00Z","published":1}`,
	`{"published":1,"at":1791028800500}`:                  `{"at":"2026-10-03T12:00:00.5Z","published":1}`,
	`{"published":1,"at":"2026-10-03T14:00:00+0200"}`:     `{"at":"2026-10-03T14:00:00+02:00","published":1}`,
	`{"published":1,"at":"2026-10-03 14:00:00 +0200"}`:    `{"at":"2026-10-03T14:00:00+02:00","published":1}`,
	`{"published":1,"at":"2026-10-03T12:00:00"}`:          `{"published":1}`,
	`{"published":1,"at":"2026-10-03T12:00:00+24:00"}`:    `{"published":1}`,
	`{"level":"info","msg":"published"}`:                  "",
	`{"published":true}`:                                  "",
	`{"published":"2026-10-03"}`:                          "",
	`{"published":1,234}`:                                 "",
	`{"stats":{"published":1}}`:                           "",
	`INFO {"published":1}`:                                "",
	`{"published":12`:                                     "",
	`5,2044,8,2,2072,5,6,93222,60,3003`:                   "",
}

func TestWhatCountsAsASample(t *testing.T) {
	for line, want := range lines {
		o := newOutput(t)
		o.print(line + "\n")
		got := ""
		for _, sample := range o.next() {
			text, err := json.Marshal(sample)
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
			got += string(text)
		}
		if got != want {
			t.Errorf("%q\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestGaugesAreBounded(t *testing.T) {
	line := `{"published":1,"gauges":{"` + strings.Repeat("a", MaxGaugeName+1) + `":1`
	for i := 99; i >= 0; i-- {
		line += fmt.Sprintf(`,"g%02d":%d`, i, i)
	}
	sample, _ := parseSample([]byte(line + "}}"))
	if len(sample.Gauges) != MaxGauges || sample.Gauges["g31"] != 31 {
		t.Errorf("got %v, want g00 to g31", sample.Gauges)
	}
}

// Whatever is read must be fit to publish.
func FuzzOutput(f *testing.F) {
	for line := range lines {
		f.Add(line + "\n")
	}
	f.Add(csvHeader + "5,2044,8,2,2072,5,6,100,60,3000\n")
	f.Fuzz(func(t *testing.T, text string) {
		found, err := scan(strings.NewReader(text), &cursor{}, int64(len(text)), MaxBatch)
		if err != nil {
			t.Fatal(err)
		}
		var rows table
		for _, line := range found {
			sample, ok := line.sample, true
			if line.record != nil {
				sample, ok = rows.add(line.record)
			}
			if _, err := json.Marshal(sample); err != nil || ok && sample.Published == nil && sample.Consumed == nil {
				t.Fatalf("%+v, %v", sample, err)
			}
		}
	})
}
