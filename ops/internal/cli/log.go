package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/stage"
)

func newLogger(flags stage.Common) *slog.Logger {
	level := stage.LevelNotice
	if flags.Verbose {
		level = slog.LevelInfo
	}
	if flags.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(plainHandler{level: level})
}

// plainHandler writes log records as Unix commands write messages: "orbpipe: ", the text, and any key=value pairs.
type plainHandler struct {
	level slog.Level
	attrs []slog.Attr
}

func (h plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h plainHandler) Handle(_ context.Context, record slog.Record) error {
	line := "orbpipe: "
	if record.Level == slog.LevelWarn {
		line += "warning: "
	}
	line += record.Message
	record.AddAttrs(h.attrs...)
	for attr := range record.Attrs {
		value := attr.Value.String()
		if value == "" || strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r == '"' }) {
			value = strconv.Quote(value)
		}
		line += " " + attr.Key + "=" + value
	}
	_, err := fmt.Fprintln(os.Stderr, line)
	return err
}

func (h plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return plainHandler{h.level, slices.Concat(h.attrs, attrs)}
}

func (h plainHandler) WithGroup(string) slog.Handler { return h }
