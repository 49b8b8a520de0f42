// Package execgraph runs a frame as a graph of nodes that is built by passes
// and scheduled by hints. It knows nothing about graphics.
//
// A [Def] is a set of nodes and the edges that order them. A node either runs
// a function or stands for a nested Def, which several nodes may share. Only a
// [Builder] changes a Def.
//
// A [Graph] turns its top Def into a [Plan] by running the passes of a
// [Pipeline]: populate passes expand nodes, partition passes regroup them, and
// global passes adjust the whole. Passes work on copies, so every build starts
// from the definitions as their authors left them. The Graph builds again when
// a Def or a [Registry] changes, and not otherwise.
//
// [Graph.Execute] runs the Plan once. Each node's [Hint] decides where it runs
// and what may run beside it. Nodes exchange data through a [Port].
package execgraph
