package rowscore

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func shapleyValues(players int, value func(members []bool) float64) []float64 {
	values := make([]float64, players)
	for _, c := range Coalitions(players) {
		for player, weight := range c.Weights {
			values[player] += weight * value(c.Members)
		}
	}
	return values
}

// Player 0 has a left glove, and players 1 and 2 a right glove each.
func TestShapleyValuesOfTheGloveGame(t *testing.T) {
	got := shapleyValues(4, func(members []bool) float64 {
		if members[0] && (members[1] || members[2]) {
			return 1
		}
		return 0
	})
	want := []float64{2.0 / 3, 1.0 / 6, 1.0 / 6, 0}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDrawnShapleyValuesAddUp(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, players := range []int{0, 1, ExactPlayers, ExactPlayers + 1, 40} {
		worth := make([]float64, players)
		for i := 1; i < players; i++ {
			worth[i] = random.NormFloat64()
		}
		value := func(members []bool) float64 {
			total := 0.3
			for i, isMember := range members {
				if isMember {
					total += worth[i]
				}
			}
			return math.Tanh(total)
		}
		values, sum := shapleyValues(players, value), 0.0
		for i, x := range values {
			sum += x
			if x*worth[i] < 0 || (worth[i] == 0 && math.Abs(x) > 1e-12) {
				t.Errorf("of %d players, one worth %v got %v", players, worth[i], x)
			}
		}
		want := value(slices.Repeat([]bool{true}, players)) - value(make([]bool, players))
		if math.Abs(sum-want) > 1e-12 {
			t.Errorf("the values of %d players add up to %v, want %v", players, sum, want)
		}
	}
}
