package apis

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	v1 "k8s.io/api/core/v1"
)

// maxCurveInfo, in bytes, is several times what the controller writes.
const maxCurveInfo = 2048

// CurveInfo is the controller's account of a node's learned curve, kept as JSON under
// LearnedCurveInfoKey.
type CurveInfo struct {
	// Source, Samples and ErrorPercent describe the curve on the node, as of when it was
	// fitted. Samples is 0 if there is none.
	Source  string `json:"source,omitempty"`
	Samples int    `json:"samples,omitempty"`
	// ErrorPercent is the median distance of a sample from the curve.
	ErrorPercent float64 `json:"errorPercent,omitempty"`
	// WithoutGPUs says that the curve leaves out the node's GPUs.
	WithoutGPUs bool `json:"withoutGPUs,omitempty"`
	// Reason, one word, and Message say why the latest history gave no curve.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// ReadCurveInfo returns a node's CurveInfo, and false if it has none that can be read.
func ReadCurveInfo(node *v1.Node) (CurveInfo, bool) {
	var info CurveInfo
	text := node.Annotations[LearnedCurveInfoKey]
	if len(text) > maxCurveInfo {
		return CurveInfo{}, false
	}
	if err := json.Unmarshal([]byte(text), &info); err != nil {
		return CurveInfo{}, false
	}
	saysNothing := info.Samples == 0 && info.Message == ""
	if info.Samples < 0 || info.ErrorPercent < 0 || saysNothing {
		return CurveInfo{}, false
	}
	// A kubelet can set its node's annotations, and these are shown in terminals.
	if strings.ContainsFunc(info.Source+info.Reason+info.Message, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return CurveInfo{}, false
	}
	return info, true
}

// String is a phrase for people to read.
func (i CurveInfo) String() string {
	if i.Samples == 0 {
		return "no curve learned: " + i.Message
	}
	text := fmt.Sprintf("learned from %d samples of %s, error %.1f%%", i.Samples, i.Source, i.ErrorPercent)
	if i.Message != "" {
		text += "; not refreshed: " + i.Message
	}
	return text
}
