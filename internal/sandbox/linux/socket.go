package linux

// A Network decides the connections of a command that has Sockets.
type Network any
