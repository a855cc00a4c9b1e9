"""The equations of the two papers. Each is one function, whose docstring starts with its number.

TDCDCARS (Richa and Bedi, 2021) is `method="tdcdcars"`. The default, `adaptive`, is not a paper's.

| Eq. | Gives                             | Function                        |
|-----|-----------------------------------|---------------------------------|
| 1   | the similarity of two users       | `similarity.similarity`         |
| 2   | the correlation of two domains    | `similarity.domain_correlation` |
| 3   | the similarity of two items       | `formulas.item_similarity`      |
| 4   | similarity over all domains       | `similarity.overall_similarity` |
| 5   | trust from one item               | `formulas.agreement`            |
| 6   | direct trust                      | `trust.direct_trust`            |
| 7   | inter-domain trust                | `trust.inter_domain_trust`      |
| 8   | the prediction                    | `formulas.predicted_rating`     |
| 9   | CPCC, whose sign decides distrust | `distrust.cpcc`                 |
| 10  | eq. 8 without the distrusted      | `prediction.without_distrusted` |

TDR (trust delivery) is `method="tdr"`.

| Eq. | Gives                             | Function                        |
|-----|-----------------------------------|---------------------------------|
| 1   | ρ, the correlation of two users   | `tdr.correlation`               |
| 2   | β, their share of common items    | `tdr.jaccard`                   |
| 3   | ρ′, the corrected correlation     | `tdr.corrected_similarity`      |
| 4   | D, direct trust                   | `tdr.delivered_trust`           |
| 5   | δ                                 | `tdr.delta`                     |
| 6   | DP, propagated trust              | `tdr.delivered_on`              |
| 7   | the prediction                    | `tdr.weigh_delivered`           |

Eq. 9's sign is its numerator's, so `tdcdcars` computes only that: `distrust.direct_distrust`.

These are ours, where the first paper is silent:

- Paths of trust and of distrust: `trust.propagated_trust` and `distrust.propagated_distrust`.
- A use for eq. 7, whose result is also called the *reputation*: on an item that no neighbour has
  rated, users of high reputation vote as *stand-ins*. The setting `stand_ins` turns that off.
- At most k = `neighbours` raters vote on an item, and a prediction is clipped to the scale.
- The mean of a user who has rated nothing in the sub-domain: `Evidence.base_mean`.
- What becomes of a correlation that is not positive: `similarity.domain_weight`.

Throughout, a is the user who asks, u another user, r a rating and m a mean rating. `formulas`
works on single numbers, so that the loops in `kernels` can call it. The other modules work on all
of a's neighbours at once, and call those loops.
"""
