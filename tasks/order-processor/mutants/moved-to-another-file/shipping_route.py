"""Chooses the warehouses that ship an order."""

import order_processor


def optimize_shipping_route(order, warehouses, max_warehouses=2):
    """Plan which warehouses ship an order, nearest first. Reserves nothing."""
    _check_quantities(order, warehouses)
    active = [warehouse for warehouse in warehouses if warehouse.active]
    if not active:
        raise RuntimeError("no active warehouse available")

    metadata = {"tax_verification": order_processor.legacy_verify_tax(order)}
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
