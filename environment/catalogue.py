"""The names that households are drawn from. Any change here changes what seeds mean."""

# Each sleeve's largest daily move in basis points, and its funds.
CORE = {
    "us_large_cap": (190, ("VOO", "IVV", "SPY", "SCHX", "VV")),
    "intl_developed": (180, ("VEA", "IEFA", "EFA", "SCHF", "SPDW")),
    "core_bonds": (60, ("BND", "AGG", "SCHZ", "SPAB", "IUSB")),
}
SATELLITES = {
    "us_mid_cap": (210, ("VO", "IJH", "MDY", "SCHM")),
    "us_small_cap": (240, ("VB", "IJR", "IWM", "SCHA")),
    "emerging_markets": (220, ("VWO", "IEMG", "EEM", "SCHE")),
    "real_estate": (210, ("VNQ", "SCHH", "IYR", "USRT")),
    "technology": (260, ("XLK", "VGT", "FTEC")),
    "tips": (55, ("TIP", "SCHP", "VTIP")),
    "municipal_bonds": (45, ("MUB", "VTEB", "TFI")),
    "intl_bonds": (50, ("BNDX", "IAGG", "BWX")),
    "long_treasuries": (150, ("TLT", "VGLT", "SPTL")),
    "high_yield": (70, ("HYG", "JNK", "USHY")),
    "gold": (170, ("GLD", "IAU", "GLDM")),
    "commodities": (190, ("DBC", "PDBC", "GSG")),
}
SLEEVES = CORE | SATELLITES
ACCOUNT_TYPES = ("taxable", "joint", "traditional_ira", "roth_ira", "401k", "hsa")

# Only messy households have these. PyYAML reads ON as true, and pandas reads NA as missing.
STOCKS = {"ON": "us_large_cap", "NA": "intl_developed"}
CASH_FUNDS = ("VMFXX", "SPAXX", "SWVXX")
