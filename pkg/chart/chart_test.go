package chart

import (
	"bytes"
	"strings"
	"testing"
)

func TestTheExtensionChoosesTheFormat(t *testing.T) {
	// Constant values leave the axes no range of their own.
	p, err := Agreement("模型", "QPS", Pairs{"a", []float64{0, 0}, []float64{0, 0}})
	if err != nil {
		t.Fatal(err)
	}
	for path, magic := range map[string]string{"a.svg": "<?xml", "a.PNG": "\x89PNG", "a.b.pdf": "%PDF"} {
		format, err := FormatOf(path)
		if err != nil {
			t.Fatal(err)
		}
		if image, err := Render(format, p, p, p); err != nil || !bytes.HasPrefix(image, []byte(magic)) {
			t.Errorf("%s: got %.10q, %v", path, image, err)
		}
	}
	if _, err := FormatOf("a.gif"); err == nil {
		t.Error("a.gif is accepted")
	}
}

func TestNamesInAPageStayText(t *testing.T) {
	p, err := Agreement("<script>", "QPS", Pairs{"</svg>", []float64{1, 2}, []float64{1, 3}})
	if err != nil {
		t.Fatal(err)
	}
	element, err := Stacked(p)
	svg := string(element)
	if err != nil || !strings.HasPrefix(svg, "<svg ") || !strings.Contains(svg, "&lt;script&gt;") || strings.Count(svg, "</svg>") != 1 {
		t.Errorf("got %s, %v", svg, err)
	}
}
