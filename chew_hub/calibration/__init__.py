"""Adapting any window classifier to one wearer from a few labelled takes, and testing that it worked.

The network is left alone. The gate between active and `other` gets a small linear correction, held in
place by the checkpoint's anchors. The kinds are learnt afresh by a linear discriminant on the model's cues.
"""
