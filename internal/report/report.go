// Package report renders studies as HTML pages that load nothing. A saved page runs no
// script. One that a daemon serves has a script that keeps it up to date.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/tuner"
)

var (
	//go:embed templates
	files embed.FS
	//go:embed live.js
	script     string
	scriptHash = sha256.Sum256([]byte(script))
)

// ContentSecurityPolicy is a strict policy under which the pages work.
var ContentSecurityPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; " +
	"script-src 'sha256-" + base64.StdEncoding.EncodeToString(scriptHash[:]) + "'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"script":      func() template.JS { return template.JS(script) },
	"figure":      text.Figure,
	"loss":        text.Loss,
	"percent":     text.Percent,
	"about":       text.About,
	"phrases":     phrases,
	"stepFlags":   tuner.StepFlags,
	"settings":    settings,
	"statusClass": statusClass,
	"target":      TargetOf,
	"pathEscape":  url.PathEscape,
	"words":       func(command string) []string { return strings.Split(command, " ") },
	"rounded":     func(d time.Duration) time.Duration { return d.Round(100 * time.Microsecond) },
	"date":        func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") },
	"now":         time.Now,
}).ParseFS(files, "templates/*"))

// A Daemon is where a live page comes from. Its zero value marks a saved page.
type Daemon struct {
	URL      string
	ReadOnly bool
	HasToken bool
}

// Live reports whether a daemon serves the page.
func (d Daemon) Live() bool { return d.URL != "" }

// Saved reports whether the page is a file.
func (d Daemon) Saved() bool { return !d.Live() }

// A Failure is the page of a request that could not be answered.
type Failure struct {
	Daemon
	Title, Reason string
}

// Saved is false even for a permanent failure, whose page is not live.
func (Failure) Saved() bool { return false }

// Write writes the page.
func (f Failure) Write(w io.Writer) error { return templates.ExecuteTemplate(w, "failure.html", f) }

// A phrase is a part of a message: plain text, or something to type.
type phrase struct {
	Text   string
	IsCode bool
}

var quoted = regexp.MustCompile("`[^`]+`")

// phrases splits a message at its backquotes, and writes its settings as flags.
func phrases(message string) (all []phrase) {
	codes := quoted.FindAllString(message, -1)
	for i, plain := range quoted.Split(message, -1) {
		if all = append(all, phrase{Text: plain}); i < len(codes) {
			all = append(all, phrase{strings.Trim(text.AsFlags(codes[i]), "`"), true})
		}
	}
	return all
}

// statusClass returns the class that colours a study's status.
func statusClass(a tuner.Answer) string {
	switch {
	case a.Status() == a.State:
		return a.State
	case a.EndedEarly():
		return "early"
	}
	return "doubtful"
}
