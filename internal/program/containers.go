package program

import (
	"cmp"
	"slices"
	"strings"
)

// mount reads the value of docker's -v or --mount, whose source is a path or the name of a volume.
func (p *parser) mount(arg string) {
	source, _, found := strings.Cut(arg, ":")
	if value := cmp.Or(field(arg, "source"), field(arg, "src")); value != "" {
		source, found = value, true
	}
	if found && among("/* .*", source) {
		p.path(roleAny, source)
	}
}

// export reads the value of docker build's -o, which says where the result goes.
func (p *parser) export(arg string) {
	if !strings.Contains(arg, "=") {
		p.path(roleEdit, arg)
	}
	p.path(roleEdit, field(arg, "dest"))
	if field(arg, "type") == "registry" || field(arg, "push") == "true" {
		p.spellAs([]spelling{{words: []string{"PROGRAM", "push"}}}, p.isFrom)
	}
}

// field returns the last value of a key in a list such as type=bind,src=a.
func field(list, key string) (value string) {
	for pair := range strings.SplitSeq(list, ",") {
		if rest, ok := strings.CutPrefix(pair, key+"="); ok {
			value = rest
		}
	}
	return value
}

// entrypoint puts docker run's --entrypoint before the command.
func (p *parser) entrypoint() {
	words := strings.Fields(p.value("--entrypoint", ""))
	if len(words) == 0 {
		return
	}
	p.inner, p.exact = nil, true
	if !p.launching {
		p.start(roleCommand, words)
		return
	}
	for i := range p.Uses {
		if use := &p.Uses[i]; use.Kind == Runs {
			use.Args = slices.Concat(words, use.Args)
		}
	}
}

// resourceNames are the names of Kubernetes' resources, as kubectl api-resources lists them.
const resourceNames = "pod,pods,po service,services,svc deployment,deployments,deploy namespace,namespaces,ns " +
	"node,nodes,no secret,secrets configmap,configmaps,cm statefulset,statefulsets,sts daemonset,daemonsets,ds " +
	"replicaset,replicasets,rs job,jobs cronjob,cronjobs,cj ingress,ingresses,ing " +
	"persistentvolume,persistentvolumes,pv persistentvolumeclaim,persistentvolumeclaims,pvc " +
	"serviceaccount,serviceaccounts,sa event,events,ev endpoints,ep " +
	"customresourcedefinition,customresourcedefinitions,crd,crds horizontalpodautoscaler,horizontalpodautoscalers,hpa " +
	"networkpolicy,networkpolicies,netpol poddisruptionbudget,poddisruptionbudgets,pdb storageclass,storageclasses,sc " +
	"replicationcontroller,replicationcontrollers,rc resourcequota,resourcequotas,quota limitrange,limitranges,limits " +
	"role,roles rolebinding,rolebindings clusterrole,clusterroles clusterrolebinding,clusterrolebindings " +
	"certificatesigningrequest,certificatesigningrequests,csr priorityclass,priorityclasses,pc"

// resource returns every name of a kind of resource, such as Deployment.apps, or nil.
func resource(kind string) []string {
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	for names := range strings.FieldsSeq(resourceNames) {
		if strings.Contains(","+names+",", ","+kind+",") {
			return strings.Split(names, ",")
		}
	}
	return nil
}

// maxResources is how many operands are given the names of their resource.
const maxResources = 64

// resources lets a rule about a kind of resource hold for each of its names,
// in a list such as po,svc, and for KIND NAME and KIND/NAME alike.
func (p *parser) resources() {
	if len(p.operands) == 0 || len(p.roles) == 0 || p.roles[0].role != roleItem {
		return
	}
	first := &p.Words[p.operands[0]]
	if !strings.Contains(first.Text, "/") {
		for kind := range strings.SplitSeq(first.Text, ",") {
			first.Names = append(append(first.Names, kind), resource(kind)...)
		}
		for _, name := range p.operandTexts()[1:min(len(p.operands), maxResources)] {
			first.Names = append(first.Names, suffixed(resource(first.Text), "/"+name)...)
		}
		return
	}
	var options []string // what follows the operands, or stands between them
	for n, at := range p.operands {
		end := len(p.Args)
		if n+1 < len(p.operands) {
			end = p.Words[p.operands[n+1]].Arg
		}
		options = append(options, p.Args[p.Words[at].Arg+1:end]...)
	}
	for _, at := range p.operands[:min(len(p.operands), maxResources)] {
		if kind, name, _ := strings.Cut(p.Words[at].Text, "/"); name != "" {
			p.Words[at].Names = suffixed(resource(kind), "/"+name)
			p.Also = append(p.Also, slices.Concat(p.Args[:first.Arg], []string{kind, name}, options))
		}
	}
}

func suffixed(names []string, suffix string) []string {
	for i := range names {
		names[i] += suffix
	}
	return names
}
