package telemetry

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// promQLToken cuts PromQL into comments, strings, ranges, words and numbers, and single characters.
// Upstream's parser would bring the whole of Prometheus with it, and finding selectors takes no more than this.
var promQLToken = regexp.MustCompile(`(?s)#[^\r\n]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|\[[^\]]*\]|[\w:.]+|\S`)

var (
	// groupings are the keywords that a list of labels may follow.
	groupings    = []string{"by", "without", "on", "ignoring", "group_left", "group_right"}
	keywords     = append([]string{"and", "or", "unless", "atan2", "bool", "offset", "inf", "nan"}, groupings...)
	startsAsName = regexp.MustCompile(`^[a-zA-Z_:]`)
)

// A token is a piece of a query, and the offset at which it ends.
type token struct {
	text string
	end  int
}

// tokensOf splits a query into tokens, without its white space and comments.
func tokensOf(query string) (tokens []token) {
	for _, span := range promQLToken.FindAllStringIndex(query, -1) {
		if query[span[0]] != '#' {
			tokens = append(tokens, token{query[span[0]:span[1]], span[1]})
		}
	}
	return tokens
}

// scoped narrows every selector of a query to the series that have some labels. A selector that
// matches on one of those labels itself keeps its own matcher, and so can reach outside the cluster.
func scoped(query string, labels map[string]string) string {
	if len(labels) == 0 {
		return query
	}
	var out strings.Builder
	copied := 0
	insertAfter := func(t token, text string) {
		out.WriteString(query[copied:t.end])
		out.WriteString(text)
		copied = t.end
	}
	for rest := tokensOf(query); len(rest) > 0; {
		first := rest[0]
		rest = rest[1:]
		var next string
		if len(rest) > 0 {
			next = strings.ToLower(rest[0].text)
		}
		switch {
		case first.text == "{":
			own := upTo(rest, "}")
			insertAfter(first, matchersBeside(own, labels))
			rest = rest[len(own):]
		case next == "(" && slices.Contains(groupings, strings.ToLower(first.text)):
			rest = rest[len(upTo(rest, ")")):]
		case isBareMetric(first.text, next):
			insertAfter(first, "{"+matchersBeside(nil, labels)+"}")
		}
	}
	return out.String() + query[copied:]
}

// upTo returns the tokens before a closing bracket, or all of them if there is none.
func upTo(tokens []token, closing string) []token {
	if i := slices.IndexFunc(tokens, func(t token) bool { return t.text == closing }); i >= 0 {
		return tokens[:i]
	}
	return tokens
}

// isBareMetric tells a metric without braces from a function, an aggregation, a keyword and a number.
func isBareMetric(word, next string) bool {
	return startsAsName.MatchString(word) &&
		!slices.Contains(keywords, strings.ToLower(word)) &&
		!slices.Contains([]string{"{", "(", "by", "without"}, next)
}

// matchersBeside spells the labels that a selector's own matchers lack. PromQL allows a comma after the last.
func matchersBeside(own []token, labels map[string]string) string {
	var matchers strings.Builder
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if !slices.ContainsFunc(own, func(t token) bool { return t.text == name }) {
			fmt.Fprintf(&matchers, "%s=%q,", name, labels[name])
		}
	}
	return matchers.String()
}
