"""The paper's seven agents, and the system that runs them.

The paper calls them UA (User), LSA (Local Similarity), RSA (Remote Similarity), ICA (Inter-domain
Correlation), OSA (Overall Similarity), TA (Trust) and DA (Distrust).
"""

from .correlation import CorrelationAgent
from .distrust import DistrustAgent
from .domain_agent import DomainAgent
from .local_similarity import LocalSimilarityAgent
from .overall_similarity import OverallSimilarityAgent
from .platform.agent import Agent, Replies, handles
from .platform.message import Content
from .remote_similarity import RemoteSimilarityAgent
from .trust import TrustAgent
from .user import UserAgent

__all__ = [
    "Agent",
    "Content",
    "CorrelationAgent",
    "DistrustAgent",
    "DomainAgent",
    "LocalSimilarityAgent",
    "OverallSimilarityAgent",
    "RemoteSimilarityAgent",
    "Replies",
    "TrustAgent",
    "UserAgent",
    "handles",
]
