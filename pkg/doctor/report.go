package doctor

import "fmt"

// A Result is how a check came out.
type Result string

// The results. Wattpack works despite a Warning, only less well.
const (
	OK      Result = "ok"
	Warning Result = "warning"
	Failure Result = "failure"
)

// A Finding is one outcome of a check. Unless it is OK, it has a Fix.
type Finding struct {
	Check   string   `json:"check"`
	Result  Result   `json:"result"`
	Message string   `json:"message"`
	Details []string `json:"details,omitempty"`
	Fix     string   `json:"fix,omitempty"`
}

// A Report is all that an examination found.
type Report struct {
	Findings []Finding `json:"findings"`
	Nodes    []Node    `json:"nodes"`
	Failures int       `json:"failures"`
	Warnings int       `json:"warnings"`
}

// add files findings under the name of their check.
func (r *Report) add(check string, findings ...Finding) {
	for _, f := range findings {
		f.Check = check
		r.Findings = append(r.Findings, f)
		switch f.Result {
		case Failure:
			r.Failures++
		case Warning:
			r.Warnings++
		}
	}
}

func okf(format string, args ...any) Finding {
	return Finding{Result: OK, Message: fmt.Sprintf(format, args...)}
}

func warning(message, fix string, details ...string) Finding {
	return Finding{Result: Warning, Message: message, Fix: fix, Details: truncateDetails(details)}
}

func failure(message, fix string, details ...string) Finding {
	return Finding{Result: Failure, Message: message, Fix: fix, Details: truncateDetails(details)}
}

// unchecked returns the warning for a check whose own request failed, which says nothing of the install.
func unchecked(what string, err error) Finding {
	return warning("could not check "+what, "run this again, as a cluster administrator", err.Error())
}

func truncateDetails(details []string) []string {
	const most = 20
	if len(details) <= most {
		return details
	}
	return append(details[:most:most], fmt.Sprintf("and %d more", len(details)-most))
}
