"""CPPNs as DEAP individuals, on neat-python's genes, with compiled queries."""

from deap_geaf.cppn.config import Config
from deap_geaf.cppn.genome import CPPN
from deap_geaf.cppn.operators import cxCPPN, initCPPN, mutCPPN, mutNudge, register
from deap_geaf.cppn.queries import Programs

__all__ = ["CPPN", "Config", "Programs", "cxCPPN", "initCPPN", "mutCPPN", "mutNudge", "register"]
