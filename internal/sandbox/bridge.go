package sandbox

import "github.com/leitplanke/planke/internal/sandbox/plan"

// A Request is a plan.Request.
type Request plan.Request
