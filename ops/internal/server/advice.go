package server

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
)

// readingParameters are the URL parameters that stand for the flags for reading.
var readingParameters = []string{
	"time-format", "column", "unit", "decimal", "sheet", "encoding", "no-checksum", "round-trip-range",
}

// readingFlag matches one of those flags and its value, if the advice has one. It also matches a quoted text, which is
// the user's own and must stay as it is.
var readingFlag = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|--(` + strings.Join(readingParameters, "|") + `|time)\b` +
	`(?: '([^']+)'| ([^ =]+=[^ ,;]+|comma|point|dmy|mdy|ymd|unix[-a-z]*|utf-16le))?`)

// otherAdvice rewords what the commands say of flags that a client cannot give.
var otherAdvice = strings.NewReplacer(
	"add a limit, rstream(…) or --final", "add a limit or rstream(…)",
	"use source --sort or --slack D", "post the rows in time order",
	"use a shorter --gap or --until id-change", "give processing a shorter gap, or until = 'id-change'",
	"or, if it is the main input, name its encoding with --encoding",
	"or name its encoding, as in --encoding=windows-1252",
	"or --station NAME", "or give processing station = 'NAME'",
)

// forClients rewrites a message about input so that its advice can be followed over HTTP.
func forClients(message string) string {
	return readingFlag.ReplaceAllStringFunc(otherAdvice.Replace(message), func(match string) string {
		parts := readingFlag.FindStringSubmatch(match)
		switch name, value := parts[1], parts[2]+parts[3]; {
		case name == "":
			return match
		case value == "":
			return "?" + name
		default:
			return "?" + name + "=" + value
		}
	})
}

// advising applies forClients to the error of a handler that reads input.
func advising(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := h(w, r)
		if err == nil {
			return nil
		}
		answer := statusError{status: http.StatusBadRequest}
		errors.As(err, &answer)
		return statusError{answer.status, errors.New(forClients(err.Error()))}
	}
}
