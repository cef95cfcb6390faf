package main

import (
	"os"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/subject"
)

// A maskedPlace is a file, or the environment, with the names of its secret values.
type maskedPlace struct {
	Place string   `json:"place"`
	Names []string `json:"names"`
}

// A secretList is what doctor says will be kept from the model.
type secretList struct {
	Masked      []maskedPlace `json:"masked,omitempty"`
	Credentials []owned       `json:"credentials,omitempty"`
}

// An owned is a credential, with the programs that get it.
type owned struct {
	Place  string   `json:"place"`
	What   string   `json:"what"`
	Owners []string `json:"owners,omitempty"`
}

func listSecrets(start string) (list secretList) {
	guard := live.New(os.Getenv)
	rules := guard.Rules(start)
	short := subject.NewProject(rules.Project, rules.Home).Short
	for _, v := range guard.Secrets(start).Values() {
		place := "the environment"
		if v.Place != "" {
			place = short(v.Place)
		}
		i := slices.IndexFunc(list.Masked, func(m maskedPlace) bool { return m.Place == place })
		if i < 0 {
			i, list.Masked = len(list.Masked), append(list.Masked, maskedPlace{Place: place})
		}
		list.Masked[i].Names = append(list.Masked[i].Names, v.Name)
	}
	for _, c := range credential.In(rules.Home, os.Getenv).Present() {
		list.Credentials = append(list.Credentials, owned{short(c.Path), c.What, c.Owners})
	}
	return list
}

func (l secretList) print() {
	for _, m := range l.Masked {
		printHost("", "masked, from "+m.Place+": "+strings.Join(m.Names, ", "))
	}
	for _, c := range l.Credentials {
		const mostOwners = 3
		line := "credential: " + c.Place + " (" + c.What + ")"
		if len(c.Owners) > 0 {
			line += ", only for " + strings.Join(c.Owners[:min(len(c.Owners), mostOwners)], ", ")
		}
		if len(c.Owners) > mostOwners {
			line += " and the like"
		}
		printHost("", line)
	}
}
