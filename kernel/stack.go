package kernel

// Stack is several grids whose words lie end to end. Each point names its own.
type Stack struct {
	Planes []Plane
	Words  []Word
}

// Plane is the axes of one grid of a Stack, and where its words begin.
type Plane struct {
	X, Y  Axis
	First uint32
}

// Cell returns the offset of the word for a fixed-point position.
func (p *Plane) Cell(u, v uint32) uint32 {
	return p.First + v>>CellBits*(p.X.Last>>CellBits+1) + u>>CellBits
}

// Grid returns one grid alone.
func (s *Stack) Grid(plane int) Grid {
	p := &s.Planes[plane]
	return Grid{p.X, p.Y, s.Words[p.First:]}
}

// Lookup is Grid.Lookup with each point in the plane of its number. In place of
// a number, Outside or NotFinite is the word of a finite point.
func (s *Stack) Lookup(planes []int32, x, y []float64, u, v []uint32, words []Word) {
	n := len(x)
	planes, y, u, v, words = planes[:n], y[:n], u[:n], v[:n], words[:n]
	done := s.place(planes, x, y, u, v, words)
	s.placeGo(planes[done:], x[done:], y[done:], u[done:], v[done:], words[done:])
	fetchCells(s.Words, words[done:])
}

// placeGo sets each word to its cell's offset, unless it is Outside or NotFinite.
func (s *Stack) placeGo(planes []int32, x, y []float64, u, v []uint32, words []Word) {
	for i, number := range planes {
		p := &s.Planes[max(number, 0)]
		u[i], v[i] = p.X.Fixed(x[i]), p.Y.Fixed(y[i])
		if words[i] = Word(p.Cell(u[i], v[i])); number < 0 {
			words[i] = Word(number)
		}
		if !Finite(x[i], y[i]) {
			words[i] = NotFinite
		}
	}
}
