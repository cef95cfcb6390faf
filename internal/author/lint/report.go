package lint

import (
	"net/url"
	"path/filepath"
)

// A Record is a finding as --json prints it.
type Record struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Column   int      `json:"column"`
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	Fixable  bool     `json:"fixable"`
}

// Records returns the findings, with each path as short gives it.
func Records(findings []Finding, short func(string) string) []Record {
	records := []Record{}
	for _, f := range findings {
		records = append(records, Record{
			File: short(f.Pos.File), Line: max(f.Pos.Line, 1), Column: max(f.Pos.Column, 1),
			Severity: f.Severity, Code: f.Code, Message: f.Message, Fix: f.Fix, Fixable: f.Fixable(),
		})
	}
	return records
}

// SARIF returns a SARIF 2.1.0 log, to be encoded as JSON.
func SARIF(records []Record) any {
	type object = map[string]any
	rules, results, listed := []object{}, []object{}, map[Code]bool{}
	for _, r := range records {
		if !listed[r.Code] {
			listed[r.Code] = true
			rules = append(rules, object{"id": r.Code})
		}
		uri := url.URL{Path: r.File}
		if filepath.IsAbs(r.File) {
			uri.Scheme = "file"
		}
		results = append(results, object{
			"ruleId":  r.Code,
			"level":   r.Severity,
			"message": object{"text": r.Message + "; " + r.Fix},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": uri.String()},
				"region":           object{"startLine": r.Line, "startColumn": r.Column},
			}}},
		})
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "planke", "rules": rules}},
			"columnKind": "unicodeCodePoints",
			"results":    results,
		}},
	}
}
