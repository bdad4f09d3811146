package rowscore

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A player's Shapley value is what its joining adds to the value of those before it, averaged over every order in
// which the players could join. The values add up to v(everyone) − v(no one). Leaving out one player at a time does not
// do that: where two players each tell the same, it credits neither.
//
// Few players have few coalitions, and all are valued. Otherwise some orders are drawn. The steps of each order add up
// to the whole distance, so the sum stays exact, and only its division is an estimate.

const (
	// ExactPlayers is the most players whose Shapley values are exact.
	ExactPlayers = 9
	// drawnOrders is how many orders are drawn for more players. Each is also taken backwards.
	drawnOrders = 16
)

// A Coalition is a set of players. A player's Shapley value is the sum of each coalition's value times its weight.
type Coalition struct {
	Members []bool
	Weights []float64
}

// Coalitions lists those to value, for that many players. It always gives the same, with no one first.
func Coalitions(players int) []Coalition {
	if players <= ExactPlayers {
		return everyCoalition(players)
	}
	var coalitions []Coalition
	places := map[string]int{}
	credit := func(members []byte, player int, weight float64) {
		place, known := places[string(members)]
		if !known {
			place, places[string(members)] = len(coalitions), len(coalitions)
			c := Coalition{Members: make([]bool, players), Weights: make([]float64, players)}
			for i, member := range members {
				c.Members[i] = member == 1
			}
			coalitions = append(coalitions, c)
		}
		coalitions[place].Weights[player] += weight
	}
	orders := drawOrders(players)
	for _, order := range orders {
		members := make([]byte, players)
		for _, player := range order {
			credit(members, player, -1/float64(len(orders)))
			members[player] = 1
			credit(members, player, 1/float64(len(orders)))
		}
	}
	return coalitions
}

// Settle makes zero of a Shapley value of probabilities that is only the rounding error of its sum.
func Settle(value float64) float64 {
	const roundingError = 1e-13
	if math.Abs(value) < roundingError {
		return 0
	}
	return value
}

// everyCoalition uses the fact that, of n players, a given k come just before another in k!·(n−k−1)!/n! of the orders.
func everyCoalition(players int) []Coalition {
	shares := make([]float64, players)
	for k := range shares {
		if k == 0 {
			shares[k] = 1 / float64(players)
		} else {
			shares[k] = shares[k-1] * float64(k) / float64(players-k)
		}
	}
	coalitions := make([]Coalition, 1<<players)
	for set := range coalitions {
		c := Coalition{Members: make([]bool, players), Weights: make([]float64, players)}
		size := bits.OnesCount(uint(set))
		for i := range players {
			c.Members[i] = set>>i&1 == 1
			if c.Members[i] {
				c.Weights[i] = shares[size-1]
			} else {
				c.Weights[i] = -shares[size]
			}
		}
		coalitions[set] = c
	}
	return coalitions
}

// drawOrders gives each player a time of joining in each order, by Latin hypercube sampling, so that every player comes
// early, midway and late about equally often. With each order reversed too, a game of pairs has exact values.
func drawOrders(players int) [][]int {
	random := rand.New(rand.NewPCG(1, uint64(players)))
	times := make([][]float64, players)
	for player := range times {
		for _, stratum := range random.Perm(drawnOrders) {
			time := (float64(stratum) + random.Float64()) / (2 * drawnOrders)
			if random.IntN(2) == 1 {
				time = 1 - time
			}
			times[player] = append(times[player], time)
		}
	}
	var orders [][]int
	for draw := range drawnOrders {
		order := make([]int, players)
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a][draw], times[b][draw]) })
		backwards := slices.Clone(order)
		slices.Reverse(backwards)
		orders = append(orders, order, backwards)
	}
	return orders
}
