"""Why a tuned configuration wins: ablation, the importance of parameters, and winners at a range's edge."""
