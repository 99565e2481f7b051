package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"slices"

	"github.com/wattpack/wattpack/pkg/chart"
	"github.com/wattpack/wattpack/pkg/simulate"
)

// A map is a bitmap of bounded size, where an SVG would need an element for every cell.
const (
	mapColumns = 480
	// maxRows is a map's greatest height in pixels. Larger fleets share rows.
	maxRows = 300
	// Up to maxNamed nodes get rows that are tall enough to name.
	maxNamed, namedRowHeight = 48, 14
)

var (
	asleepColor = color.NRGBA{0x1e, 0x29, 0x4b, 0xff}
	idleColor   = color.NRGBA{0xe6, 0xea, 0xf0, 0xff}
	// loadColors run evenly from the least load to a full node.
	loadColors = []color.NRGBA{{0xfe, 0xf3, 0xc7, 0xff}, {0xfb, 0xbf, 0x4a, 0xff}, {0xee, 0x6c, 0x2b, 0xff}, {0xb4, 0x1f, 0x2e, 0xff}}
)

// maps show each node's load over time.
type maps struct {
	Maps []loadMap
	X    []tick
	// Names label the rows of every map. Without them each map has its own order.
	Names        []string
	Height       int
	Asleep, Idle string
	Loads        []string
}

type loadMap struct {
	Profile, Color string
	// PNG is in base 64.
	PNG string
}

func loadMaps(c Comparison, horizon float64) (maps, error) {
	m := maps{X: timeTicks(horizon), Height: maxRows, Asleep: chart.CSS(asleepColor), Idle: chart.CSS(idleColor)}
	for _, stop := range loadColors {
		m.Loads = append(m.Loads, chart.CSS(stop))
	}
	order := busiestFirst(c.Results[len(c.Results)-1].Frames, len(c.Nodes))
	if len(c.Nodes) <= maxNamed {
		m.Height = len(c.Nodes) * namedRowHeight
		for _, node := range order {
			m.Names = append(m.Names, c.Nodes[node])
		}
	}
	for i, r := range c.Results {
		if m.Names == nil {
			order = busiestFirst(r.Frames, len(c.Nodes))
		}
		var file bytes.Buffer
		if err := png.Encode(&file, paint(r.Frames, order, horizon)); err != nil {
			return m, err
		}
		m.Maps = append(m.Maps, loadMap{r.Profile, chart.CSS(chart.Color(i)), base64.StdEncoding.EncodeToString(file.Bytes())})
	}
	return m, nil
}

// busiestFirst returns the nodes' indexes, ordered by the work that each did.
func busiestFirst(frames []simulate.Frame, nodes int) []int {
	order := make([]int, nodes)
	work := make([]float64, nodes)
	for node := range order {
		order[node] = node
		for _, f := range frames {
			work[node] += float64(f.Load[node]) * f.Seconds
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(work[b], work[a]) })
	return order
}

// paint draws one profile's map, with a row for each node. The time after the run's end is left clear.
func paint(frames []simulate.Frame, order []int, horizon float64) image.Image {
	rows := min(len(order), maxRows)
	picture := image.NewNRGBA(image.Rect(0, 0, mapColumns, rows))
	for x := range mapColumns {
		at := (float64(x) + 0.5) / mapColumns * horizon
		i := slices.IndexFunc(frames, func(f simulate.Frame) bool { return at < f.Start+f.Seconds })
		if i < 0 {
			break
		}
		for y := range rows {
			nodes := order[y*len(order)/rows : (y+1)*len(order)/rows]
			var load, awake float64
			for _, node := range nodes {
				load += float64(frames[i].Load[node])
				awake += float64(frames[i].Awake[node])
			}
			picture.SetNRGBA(x, y, shade(load/float64(len(nodes)), awake/float64(len(nodes))))
		}
	}
	return picture
}

// shade returns the colour of a cell. One that is mostly asleep shows as asleep, because a blend
// would pass for another load.
func shade(load, awake float64) color.NRGBA {
	switch {
	case awake < 0.5:
		return asleepColor
	case load <= 0:
		return idleColor
	}
	at := min(load, 1) * float64(len(loadColors)-1)
	i := min(int(at), len(loadColors)-2)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*(at-float64(i)) + 0.5) }
	from := loadColors[i]
	to := loadColors[i+1]
	return color.NRGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 0xff}
}
