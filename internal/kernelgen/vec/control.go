package vec

// Relation compares two integers. Flipping its lowest bit negates it.
type Relation uint8

// The relations.
const (
	Equal Relation = iota
	NotEqual
	Less
	GreaterOrEqual
	Greater
	LessOrEqual
)

// Cond is a comparison that has not been made yet. A loop makes it again on
// each round, with the variables' values then.
type Cond struct {
	a        Int
	relation Relation
	b        Scalar
}

// Is returns the condition that a stands in the relation to b.
func (a Int) Is(relation Relation, b any) Cond { return Cond{a, relation, scalarOf(b)} }

// If runs body if c holds.
func (f *Func) If(c Cond, body func()) {
	skip := f.code.NewLabel("skip")
	f.emit.Branch(c.a.reg, c.relation^1, c.b, skip)
	body()
	f.code.Place(skip)
}

// IfElse runs then if c holds, and otherwise the other.
func (f *Func) IfElse(c Cond, then, otherwise func()) {
	done := f.code.NewLabel("done")
	f.If(c, func() {
		then()
		f.emit.Jump(done)
	})
	otherwise()
	f.code.Place(done)
}

// DoWhile runs body once, and then for as long as c holds.
func (f *Func) DoWhile(c Cond, body func()) {
	head := f.code.NewLabel("loop")
	f.code.Place(head)
	body()
	f.emit.Branch(c.a.reg, c.relation, c.b, head)
}

// While runs body for as long as c holds.
func (f *Func) While(c Cond, body func()) { f.If(c, func() { f.DoWhile(c, body) }) }

// Loop is While with a condition that is emitted anew for each round, and so holds no register.
func (f *Func) Loop(condition func() Cond, body func()) {
	f.If(condition(), func() {
		head := f.code.NewLabel("loop")
		f.code.Place(head)
		body()
		c := condition()
		f.emit.Branch(c.a.reg, c.relation, c.b, head)
	})
}

// Times runs body count times, which must be at least once.
func (f *Func) Times(count Int, body func()) {
	left := count.Var()
	f.DoWhile(left.Is(NotEqual, 0), func() {
		body()
		left.Advance(-1)
	})
}
