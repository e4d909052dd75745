package minilm

import "github.com/kiln/kiln/tensor"

// EmbedUnreleased embeds rows of one length as code with no scope and no Release would.
func (m *Model) EmbedUnreleased(batch [][]int32) ([]float32, error) {
	ids, mask := pad(nil, batch)
	hidden := m.bert.embed(ids)
	for i := range m.bert.layers {
		hidden = m.bert.layers[i].forward(hidden, mask)
	}
	return tensor.Values[float32](normalize(meanPool(hidden, mask)))
}
