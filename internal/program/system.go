package program

// This file has the code for signals, services and file systems.

import "strings"

// killSignal reads --signal KILL as -KILL.
func (p *parser) killSignal() {
	if signal := p.given("--signal"); signal != nil {
		p.imply("-" + strings.ToUpper(signal.Value))
	}
}

// mkfs reads mkfs -t ext4 as mkfs.ext4.
func (p *parser) mkfs() {
	p.Also = append(p.Also, append([]string{"mkfs." + p.value("-t", "ext2")}, p.operandTexts()...))
}

// service reads service NAME stop as systemctl stop NAME.
func (p *parser) service() {
	if operands := p.operandTexts(); len(operands) == 2 {
		p.Also = append(p.Also, []string{"systemctl", operands[1], operands[0]})
	}
}

// unitNames lets a rule about nginx hold for nginx.service, and the other way round.
func (p *parser) unitNames() {
	for _, at := range p.operands {
		unit := strings.TrimSuffix(p.Words[at].Text, ".service")
		p.Words[at].Names = []string{unit, unit + ".service"}
	}
}
