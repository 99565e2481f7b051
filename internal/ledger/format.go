package ledger

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
)

const (
	// ConfigMapName holds the ledger, in Wattpack's namespace.
	ConfigMapName = "wattpack-ledger"
	fileName      = "ledger.json.gz"
	version       = 1

	// maxSize leaves a margin under the 1 MiB that a ConfigMap holds.
	maxSize     = 900_000
	maxUnpacked = 64 << 20
	// maxLines limits a period's namespaces, and its nodes.
	maxLines = 1000
)

// stored is the ledger's JSON. Each name stands once, in Names.
type stored struct {
	Version int `json:"version"`
	Coverage
	Names  []string                `json:"names"`
	Days   map[string]storedPeriod `json:"days"`
	Months map[string]storedPeriod `json:"months"`
}

type storedPeriod struct {
	Summary
	Namespaces columns `json:"namespaces"`
	Nodes      columns `json:"nodes"`
}

// columns are Lines, to seven digits. Name holds indexes of stored.Names.
type columns struct {
	Name   []int     `json:"name"`
	KWh    []float32 `json:"kWh"`
	Cost   []float32 `json:"cost"`
	CO2eKg []float32 `json:"co2eKg"`
}

// encode returns at most maxSize bytes. To get there it folds the ledger's smallest lines into Other.
func (l *Ledger) encode() ([]byte, error) {
	for limit := maxLines; limit > 0; limit = limit * 3 / 4 {
		for _, periods := range []map[string]*Period{l.Days, l.Months} {
			for _, p := range periods {
				p.Namespaces.fold(limit)
				p.Nodes.fold(limit)
			}
		}
		var data bytes.Buffer
		packer := gzip.NewWriter(&data)
		if err := errors.Join(json.NewEncoder(packer).Encode(l.stored()), packer.Close()); err != nil {
			return nil, err
		}
		if data.Len() <= maxSize {
			return data.Bytes(), nil
		}
	}
	return nil, fmt.Errorf("it does not fit in %d bytes", maxSize)
}

// ByUse returns the names, the greatest energy first.
func (l Lines) ByUse() []string {
	return slices.SortedFunc(maps.Keys(l), func(a, b string) int {
		return cmp.Or(cmp.Compare(l[b].KWh, l[a].KWh), cmp.Compare(a, b))
	})
}

// IsName tells a namespace or a node from the lines that stand beside them.
func IsName(line string) bool { return !strings.HasPrefix(line, "(") }

func (l Lines) fold(limit int) {
	if len(l) <= limit {
		return
	}
	names := slices.DeleteFunc(l.ByUse(), func(line string) bool { return !IsName(line) })
	for _, name := range names[min(limit, len(names)):] {
		l.add(Other, l[name])
		delete(l, name)
	}
}

func (l *Ledger) stored() *stored {
	s := &stored{Version: version, Coverage: l.Coverage}
	index := map[string]int{}
	columnsOf := func(lines Lines) (c columns) {
		for _, name := range slices.Sorted(maps.Keys(lines)) {
			if _, listed := index[name]; !listed {
				index[name] = len(s.Names)
				s.Names = append(s.Names, name)
			}
			c.Name = append(c.Name, index[name])
			c.KWh = append(c.KWh, float32(lines[name].KWh))
			c.Cost = append(c.Cost, float32(lines[name].Cost))
			c.CO2eKg = append(c.CO2eKg, float32(lines[name].CO2eKg))
		}
		return c
	}
	store := func(periods map[string]*Period) map[string]storedPeriod {
		all := map[string]storedPeriod{}
		for _, key := range slices.Sorted(maps.Keys(periods)) {
			p := periods[key]
			all[key] = storedPeriod{Summary: p.Summary, Namespaces: columnsOf(p.Namespaces), Nodes: columnsOf(p.Nodes)}
		}
		return all
	}
	s.Days = store(l.Days)
	s.Months = store(l.Months)
	return s
}

// Decode reads the ledger in its ConfigMap.
func Decode(object *v1.ConfigMap) (*Ledger, error) {
	unpacker, err := gzip.NewReader(bytes.NewReader(object.BinaryData[fileName]))
	if err != nil {
		return nil, damaged(err)
	}
	data, err := io.ReadAll(io.LimitReader(unpacker, maxUnpacked))
	if err != nil {
		return nil, damaged(err)
	}
	var s stored
	err = json.Unmarshal(data, &s)
	if s.Version > version {
		return nil, fmt.Errorf("ConfigMap %s has format %d, and this Wattpack reads %d; upgrade it", ConfigMapName, s.Version, version)
	}
	if err != nil {
		return nil, damaged(err)
	}
	if s.Version != version || s.Through.IsZero() {
		return nil, damaged(errors.New("it has no version or no time"))
	}
	l := &Ledger{Coverage: s.Coverage}
	l.Days, err = periodsOf(s.Days, s.Names)
	if err != nil {
		return nil, damaged(err)
	}
	l.Months, err = periodsOf(s.Months, s.Names)
	if err != nil {
		return nil, damaged(err)
	}
	return l, nil
}

func damaged(err error) error {
	return fmt.Errorf("ConfigMap %s is damaged: %w; restore it from a backup, or delete it to start again", ConfigMapName, err)
}

func periodsOf(all map[string]storedPeriod, names []string) (map[string]*Period, error) {
	periods := map[string]*Period{}
	for key, s := range all {
		p := NewPeriod()
		p.Summary = s.Summary
		if !s.Namespaces.addTo(p.Namespaces, names) || !s.Nodes.addTo(p.Nodes, names) {
			return nil, fmt.Errorf("the columns of %.20q do not match", key)
		}
		periods[key] = p
	}
	return periods, nil
}

func (c columns) addTo(lines Lines, names []string) (ok bool) {
	if rows := len(c.Name); len(c.KWh) != rows || len(c.Cost) != rows || len(c.CO2eKg) != rows {
		return false
	}
	for i, name := range c.Name {
		if name < 0 || name >= len(names) {
			return false
		}
		lines.add(names[name], Amount{KWh: float64(c.KWh[i]), Cost: float64(c.Cost[i]), CO2eKg: float64(c.CO2eKg[i])})
	}
	return true
}
