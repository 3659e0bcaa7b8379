package reporter

import (
	"math"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/reporter/series"
)

var sparkBars = []rune("▁▂▃▄▅▆▇█")

// sparkline draws a column's floor in width characters. The floor is what a
// leak raises, where peaks come and go with every recovery.
func sparkline(s *series.Series, column, width int) string {
	var values []float64
	for i := range s.Len() {
		if value := s.Row(i)[column]; !series.IsMissing(value) {
			values = append(values, float64(value))
		}
	}
	if len(values) == 0 {
		return strings.Repeat(" ", width)
	}
	floors := make([]float64, width)
	for i := range floors {
		from := i * len(values) / width
		floors[i] = slices.Min(values[from:max((i+1)*len(values)/width, from+1)])
	}
	low := slices.Min(floors)
	// A least span keeps a healthy client's jitter from filling the height.
	span := max(slices.Max(floors)-low, low/4, 4)
	bars := make([]rune, width)
	for i, floor := range floors {
		bars[i] = sparkBars[int(math.Round((floor-low)/span*float64(len(sparkBars)-1)))]
	}
	return string(bars)
}
