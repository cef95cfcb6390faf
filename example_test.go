package planke_test

import (
	"fmt"
	"log"

	"github.com/leitplanke/planke"
)

func Example() {
	policy, err := planke.LoadEnv("examples/everyday", func(string) string { return "" })
	if err != nil {
		log.Fatal(err)
	}
	for _, command := range []string{"CI=1 npm test", "npm install left-pad", "git status && git -C . push"} {
		d := policy.Decide(planke.Call{Tool: "bash", Input: map[string]any{"command": command}})
		fmt.Printf("%v: %s, by the rule %q\n", d.Action, d.Reasons[0].Subject, d.Reasons[0].Pattern)
	}
	// Output:
	// allow: npm test, by the rule "npm test*"
	// ask: npm install left-pad, by the rule "*"
	// deny: git push, by the rule "git push *"
}
