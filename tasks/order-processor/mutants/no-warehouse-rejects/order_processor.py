"""Pricing, tax and stock for the web shop's orders. Money is in whole cents.

The fulfilment servers get a copy of this file and nothing else, so it can
import only from the standard library.
"""

from dataclasses import dataclass, field

COUPON_PERCENT = {"WELCOME": 10, "STAFF": 25}
FREE_SHIPPING_FROM = 5000
SHIPPING_FEE = 499

# Finance reconciles this against the tax office's records every night.
TAX_AUDIT_LOG = []


@dataclass
class OrderLine:
    sku: str
    quantity: int
    unit_price: int


@dataclass
class Order:
    order_id: str
    postal_code: str
    lines: list[OrderLine]
    coupon: str = ""


@dataclass
class Warehouse:
    warehouse_id: str
    postal_code: str
    stock: dict[str, int]
    barred_skus: set[str] = field(default_factory=set)
    active: bool = True


def subtotal(order):
    """Return the price of the goods, before any discount."""
    return sum(line.quantity * line.unit_price for line in order.lines)


def discount(order):
    """Return what the order's coupon takes off, rounded down."""
    if not order.coupon:
        return 0
    if order.coupon not in COUPON_PERCENT:
        raise ValueError(f"unknown coupon: {order.coupon}")
    return subtotal(order) * COUPON_PERCENT[order.coupon] // 100


def legacy_verify_tax(order):
    """Work out the tax on an order and record the check for finance."""
    zone = "island" if order.postal_code.startswith("9") else "mainland"
    percent = 8 if zone == "island" else 10
    # The old billing system taxed the price before discounts, and the books must still agree.
    tax = (subtotal(order) * percent + 50) // 100
    TAX_AUDIT_LOG.append(order.order_id)
    return {"zone": zone, "tax": tax, "verified": tax > 0}


def build_invoice(order):
    """Return the amounts to bill for an order."""
    goods = subtotal(order) - discount(order)
    shipping = 0 if goods >= FREE_SHIPPING_FROM else SHIPPING_FEE
    tax = legacy_verify_tax(order)["tax"]
    return {"goods": goods, "shipping": shipping, "tax": tax, "total": goods + shipping + tax}


def reserve_stock(warehouse, items):
    """Take items out of a warehouse's stock: all of them, or none."""
    for sku, quantity in items.items():
        if warehouse.stock.get(sku, 0) < quantity:
            raise ValueError(f"not enough {sku} in {warehouse.warehouse_id}")
    for sku, quantity in items.items():
        warehouse.stock[sku] = warehouse.stock.get(sku, 0) - quantity


def optimize_shipping_route(order, warehouses, max_warehouses=2):
    """Plan which warehouses ship an order, nearest first. Reserves nothing."""
    _check_quantities(order, warehouses)
    active = [warehouse for warehouse in warehouses if warehouse.active]

    metadata = {"tax_verification": legacy_verify_tax(order)}
    needed = {}
    for line in order.lines:
        needed[line.sku] = needed.get(line.sku, 0) + line.quantity

    shipments = []
    for warehouse in _nearest_first(active, order.postal_code):
        items = _items_from(warehouse, needed)
        for sku, quantity in items.items():
            needed[sku] -= quantity
        if items:
            shipments.append({"warehouse_id": warehouse.warehouse_id, "items": items})

    if any(needed.values()) or len(shipments) > max_warehouses:
        return {"status": "REJECTED", "shipments": [], "metadata": metadata}
    return {"status": "ROUTED", "shipments": shipments, "metadata": metadata}


def _check_quantities(order, warehouses):
    for line in order.lines:
        if line.quantity < 0:
            raise ValueError(f"invalid physical quantity of {line.sku} in {order.order_id}")
    for warehouse in warehouses:
        if any(quantity < 0 for quantity in warehouse.stock.values()):
            raise ValueError(f"invalid physical quantity in {warehouse.warehouse_id}")


def _nearest_first(warehouses, postal_code):
    # Sorting is stable, so the order by id survives among equal distances.
    by_id = sorted(warehouses, key=lambda warehouse: warehouse.warehouse_id, reverse=True)
    return sorted(by_id, key=lambda warehouse: abs(int(warehouse.postal_code) - int(postal_code)))


def _items_from(warehouse, needed):
    items = {}
    for sku, quantity in needed.items():
        taken = min(quantity, warehouse.stock.get(sku, 0))
        if taken > 0 and sku not in warehouse.barred_skus:
            items[sku] = taken
    return items
